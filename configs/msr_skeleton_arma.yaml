title: Dynamical systems on MSR Action3D's skeletons
protocol: msr_skeleton
methods:
  - chordal
  - arma
  - arma-martin: {method: arma, classify: martin}
  - arma-ridge: {method: arma, classify: ridge}
  - correlation
