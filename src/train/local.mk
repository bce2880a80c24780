include io/model/local.mk
