# Section 4.7.4
protocol: yaleb_training
methods: [csq, geodesic, cghp, naive, novelty]
parameters:
  size: 42x48
leaderboard: no
