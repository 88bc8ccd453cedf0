title: GRM and the rivals of table 5.1 on Yale B
protocol: yaleb_single_gallery
methods: [grm-combined, lbp, weighted-lbp, sis, gabor-jets, hgpp]
