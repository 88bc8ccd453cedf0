title: GPM and local features on MSR Action3D
protocol: msr_depth
methods:
  - gpm: {align: auto}
  - gpm-all-angles: {method: gpm, align: auto, all_angles: yes}
  - stip-svm
  - stip-plsa
