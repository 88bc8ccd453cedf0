title: Kernel CMSM, the manifold-manifold distance and chosen members on Virus
protocol: virus
methods:
  - chordal: {dimension: 10}
  - kernel-cmsm
  - mmd
  - chosen-members
  - correlation: {embed: mean}  # between the sets' means
parameters:
  size: 32x32
