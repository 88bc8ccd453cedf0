# Beside table 6.2. The interest points are made for frames of 160x120, and see these enlarged.
protocol: kth_small_loo
methods:
  - gpm
  - gm
  - gpm-all-angles: {method: gpm, all_angles: yes}
  - gm-all-angles: {method: gm, all_angles: yes}
  - tcca
  - dcc
  - stip-nmf
  - stip-plsa
  - gpm-plus
  - euclidean
  - correlation
parameters:
  short: loop  # as section 6.6.2 says
