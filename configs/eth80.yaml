protocol: eth80
methods:
  - set-plus
  - msm
  - cmsm
  - mcmsm
  - kernel-msm
  - dcc
  - gda
  - gda-binet-cauchy: {method: gda, kernel: binet-cauchy, dimension: 2}  # at 10 it vanishes
  - ggda
  - sparse-coding
  - pml
  - svm
  - projection-ridge
  - nearest-mean
  - chordal
  - oja
  - affine-hull
  - convex-hull
  - cdl
  - cdl-pls
  - mean
parameters:
  size: 32x32
  dimension: 10
