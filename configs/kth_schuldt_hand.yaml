# Figure 6.7
title: KTH with Lui's hand alignment, by Schuldt's split
protocol: kth_schuldt
methods: [gpm, gm, euclidean, correlation]
parameters:
  align: hand
  short: loop  # as section 6.6.2 says
