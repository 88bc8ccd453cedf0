# Section 4.2.1
title: Harmonic images against relit ones on Yale B
protocol: yaleb_harmonic
methods: [csq, harmonic, novelty, correlation]
parameters:
  size: 42x48
