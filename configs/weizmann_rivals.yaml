title: GPM and local features on Weizmann
protocol: weizmann
methods:
  - gpm: {align: auto, short: loop}
  - stip-svm
  - stip-plsa
