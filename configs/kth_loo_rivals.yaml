title: GPM, DCC and local features on KTH, leaving out a person
protocol: kth_loo
splits: [person]
methods:
  - gpm: {align: auto, short: loop}
  - gpm-all-angles: {method: gpm, align: auto, short: loop, all_angles: yes}
  - dcc: {align: auto, short: loop}
  - stip-svm
  - stip-plsa
  - stip-nmf
