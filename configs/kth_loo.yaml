# Beside table 6.2
title: KTH with automatic alignment, leaving out a person or a clip
protocol: kth_loo
methods: [gpm, gm, euclidean, correlation]
parameters:
  align: auto  # or hand, or boxes, given their files
  short: loop  # as section 6.6.2 says
