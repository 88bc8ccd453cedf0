protocol:
  title: Handwritten characters, with five a class as the gallery
  dataset: stills_bdl
  clusters: []  # its classes are not people
  splits:
    test:
      gallery: {split: gallery}
      probes: {split: probes}
      expect: {gallery: 180, probes: 1224}
methods: [image-plus, grm-plus, correlation]
