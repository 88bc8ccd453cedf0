# Beside figure 6.7. The interest points are made for frames of 160x120, and see these enlarged.
protocol: kth_small_schuldt
methods:
  - gpm
  - gm
  - gpm-all-angles: {method: gpm, all_angles: yes}
  - gm-all-angles: {method: gm, all_angles: yes}
  - bof-svm
  - lf-svm
  - tcca
  - dcc
  - gpm-plus
  - euclidean
  - correlation
parameters:
  short: loop  # as section 6.6.2 says
