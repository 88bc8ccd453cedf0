title: GPM, Harris points, global points and dynamical systems on MSR Action3D
protocol: msr_depth
methods:
  - gpm: &aligned {align: auto}
  - bof-svm
  - lf-svm
  - stip-nmf
  - arma: *aligned
  - correlation: *aligned
