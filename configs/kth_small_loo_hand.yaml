# Beside table 6.2
title: A reduced copy of KTH with Lui's boxes and frame counts (which read the label), leaving out a person
protocol: kth_small_loo
methods:
  - gpm
  - gm
  - gpm-all-angles: {method: gpm, all_angles: yes}
  - gm-all-angles: {method: gm, all_angles: yes}
parameters:
  align: hand
  short: loop  # as section 6.6.2 says
leaderboard: no
