protocol:
  title: ItalyPowerDemand, as its archive splits it
  dataset: ucr_italypowerdemand
  clusters: []  # its classes are not people
  splits:
    test:
      gallery: {split: train}
      probes: {split: test}
      expect: {gallery: 67, probes: 1029}
  published:
    - source: Middlehurst et al., in tsml-eval's results for this split
      rank1: {HIVE-COTE 2: {test: 96.99}}
methods: [gpm-plus, euclidean]
