title: GPM, Harris points, global points and dynamical systems on Weizmann
protocol: weizmann
methods:
  - gpm: &aligned {align: auto, short: loop}
  - bof-svm
  - lf-svm
  - stip-nmf
  - arma: *aligned
  - arma-martin: {method: arma, classify: martin, align: auto, short: loop}
  - arma-ridge: {method: arma, classify: ridge, align: auto, short: loop}
  - correlation: *aligned
