# schema-registry-gateway. "make with_gateway=no" leaves it out.
$(eval $(call client_program,gateway))
-include console/build.mk
