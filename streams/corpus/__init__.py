"""Measured vowels: from the files that phoneticians have to tokens that learners can hear."""
