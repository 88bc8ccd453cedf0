# Beside table 6.2
title: KTH with automatic alignment, leaving out a person or a clip
protocol: kth_loo
methods:
  - gpm
  - gm
  - gpm-all-angles: {method: gpm, all_angles: yes}
  - gm-all-angles: {method: gm, all_angles: yes}
  - euclidean
  - correlation
parameters:
  align: auto  # or hand, or boxes, given their files
  short: loop  # as section 6.6.2 says
