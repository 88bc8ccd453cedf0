# Figure 6.7
protocol: kth_schuldt
methods: [gpm, gm, euclidean, correlation]
parameters:
  align: auto  # or hand, or boxes, given their files
  short: loop  # as section 6.6.2 says
