"""Network parts that several encoders and models use."""
