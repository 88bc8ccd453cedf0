title: GPM and local features on MSR Action3D
protocol: msr_depth
methods:
  - gpm: {align: auto}
  - stip-svm
  - stip-plsa
