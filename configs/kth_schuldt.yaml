# Beside figure 6.7
title: KTH with automatic alignment, by Schuldt's split
protocol: kth_schuldt
methods: [gpm, gm, euclidean, correlation]
parameters:
  align: auto  # or hand, or boxes, given their files
  short: loop  # as section 6.6.2 says
