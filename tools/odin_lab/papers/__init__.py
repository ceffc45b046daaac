"""RDP, DVFDTc, Fan's data selection and AML4S as published, and the experiments that check them."""
