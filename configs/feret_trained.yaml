title: GRM and the trained rivals of table 5.1 on FERET
protocol: feret_trained
methods: [grm-combined, ebgm, epfda-lbp, gabor-lbp-kdcv]
