"""The models that predict a row from the labels told so far."""
