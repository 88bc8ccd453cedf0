# Figure 5.3
title: The number of neighbours on FERET
protocol: feret
splits: [dup2]
methods:
  - grm-holistic
  - grm-holistic-printed: {method: grm-holistic, gabor_window: 15}
sweep:
  k: [1, 4, 16, 32, 64, 100, 128, 256]
