# Beside table 6.2. The interest points are made for frames of 160x120, and see these enlarged.
protocol: kth_small_loo
methods: [gpm, gm, tcca, dcc, stip-nmf, stip-plsa, gpm-plus, euclidean, correlation]
parameters:
  short: loop  # as section 6.6.2 says
