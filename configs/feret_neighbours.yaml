# Section 5.2.3
title: Adaptive against fixed neighbours on FERET
protocol: feret
methods:
  - adaptive: {method: grm-holistic}
  - fixed: {method: grm-holistic, neighbours: fixed}
leaderboard: no
