protocol:
  title: ItalyPowerDemand, as its archive splits it
  dataset: ucr_italypowerdemand
  clusters: []  # its classes are not people
  splits:
    test:
      gallery: {split: train}
      probes: {split: test}
      expect: {gallery: 67, probes: 1029}
methods: [gpm-plus, euclidean]
