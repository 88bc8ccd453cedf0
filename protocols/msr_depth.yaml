title: MSR Action3D depth, with the odd people as the gallery
dataset: msr_depth
splits:
  even: {gallery: {half: odd}, probes: {half: even}, expect: {gallery: 284, probes: 273}}
published:
  - source: Azad et al. 2018, as their repository gives it; the best that we saw
    rank1:
      Azad et al.: {even: 95.24}
