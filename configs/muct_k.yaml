# The twin of figure 5.3
title: The number of neighbours on MUCT
protocol: muct
methods:
  - grm-holistic
  - grm-holistic-printed: {method: grm-holistic, gabor_window: 15}
  - correlation: {read: face, features: equalise}  # of the same chips
sweep:
  k: [1, 4, 16, 32, 64, 100, 128, 256]
