protocol:
  title: Virus textures as single images, with one set a class as the gallery
  dataset: stills_virus
  clusters: []  # its classes are not people
  splits:
    test:
      gallery: {split: gallery}
      probes: {split: probes}
      expect: {gallery: 300, probes: 400}
methods: [image-plus, grm-plus, correlation]
