# Figure 6.7
title: KTH with Lui's hand alignment, by Schuldt's split
protocol: kth_schuldt
methods:
  - gpm
  - gm
  - gpm-all-angles: {method: gpm, all_angles: yes}
  - gm-all-angles: {method: gm, all_angles: yes}
  - euclidean
  - correlation
parameters:
  align: hand
  short: loop  # as section 6.6.2 says
