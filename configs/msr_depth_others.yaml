title: GPM, Harris points, global points and dynamical systems on MSR Action3D
protocol: msr_depth
methods:
  - gpm: {align: auto}
  - gpm-all-angles: {method: gpm, align: auto, all_angles: yes}
  - bof-svm
  - lf-svm
  - stip-nmf
  - arma: {align: auto}
  - correlation: {align: auto}
