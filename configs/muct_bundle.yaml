# Section 7.1
title: A bundle of tangent spaces against one, on MUCT
protocol: muct_trained
methods:
  - grm-holistic
  - grm-bundle
  - one-of-20: {method: grm-holistic, classify: nearest, k: 20}
  - correlation
