# schema-registry-kafka. "make with_kafka=no" leaves it out.
$(eval $(call client_program,kafka,-lrdkafka -lcurl,librdkafka/rdkafka.h curl/curl.h,librdkafka-dev libcurl4-openssl-dev))
