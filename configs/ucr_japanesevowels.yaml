protocol:
  title: JapaneseVowels, as its archive splits it
  dataset: ucr_japanesevowels
  clusters: []  # its classes are not people
  splits:
    test:
      gallery: {split: train}
      probes: {split: test}
      expect: {gallery: 270, probes: 370}
methods: [gpm-plus, euclidean]
