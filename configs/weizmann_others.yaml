title: GPM, Harris points, global points and dynamical systems on Weizmann
protocol: weizmann
methods:
  - gpm: {align: auto, short: loop}
  - gpm-all-angles: {method: gpm, align: auto, short: loop, all_angles: yes}
  - bof-svm
  - lf-svm
  - stip-nmf
  - arma: {align: auto, short: loop}
  - arma-martin: {method: arma, classify: martin, align: auto, short: loop}
  - arma-ridge: {method: arma, classify: ridge, align: auto, short: loop}
  - correlation: {align: auto, short: loop}
