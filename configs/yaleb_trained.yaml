title: GRM and the trained rivals of table 5.1 on Yale B
protocol: yaleb_single_gallery
splits: [subset4]
methods: [grm-combined, ebgm, epfda-lbp, gabor-lbp-kdcv, correlation]
