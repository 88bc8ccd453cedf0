title: GPM and local features on KTH, leaving out a person
protocol: kth_loo
splits: [person]
methods:
  - gpm: {align: auto}
  - stip-svm
  - stip-plsa
