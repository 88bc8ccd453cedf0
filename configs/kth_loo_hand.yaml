# Table 6.2. The interest points are sought in whole videos, as their own papers did.
title: KTH with Lui's hand alignment, leaving out a person
protocol: kth_loo
splits: [person]
methods:
  - gpm
  - gm
  - gpm-all-angles: {method: gpm, all_angles: yes}
  - gm-all-angles: {method: gm, all_angles: yes}
  - tcca
  - dcc
  - stip-nmf
  - stip-plsa
  - euclidean
  - correlation
parameters:
  align: hand
  short: loop  # as section 6.6.2 says
