protocol:
  title: Yale faces, with one a person as the gallery
  dataset: stills_yale
  splits:
    test:
      gallery: {split: gallery}
      probes: {split: probes}
      expect: {gallery: 15, probes: 150}
methods: [image-plus, grm-plus, correlation]
