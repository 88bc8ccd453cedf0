title: GPM and local features on Weizmann
protocol: weizmann
methods:
  - gpm: {align: auto, short: loop}
  - gpm-all-angles: {method: gpm, align: auto, short: loop, all_angles: yes}
  - stip-svm
  - stip-plsa
