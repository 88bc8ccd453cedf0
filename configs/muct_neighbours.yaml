# The twin of section 5.2.3
title: Adaptive against fixed neighbours on MUCT
protocol: muct
methods:
  - adaptive: {method: grm-holistic}
  - fixed: {method: grm-holistic, neighbours: fixed}
  - adaptive-printed: {method: grm-holistic, gabor_window: 15}
  - fixed-printed: {method: grm-holistic, neighbours: fixed, gabor_window: 15}
leaderboard: no
