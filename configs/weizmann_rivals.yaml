title: GPM and local features on Weizmann
protocol: weizmann
methods:
  - gpm: {align: auto}
  - stip-svm
  - stip-plsa
