import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.cloud.stream.schema.registry.SchemaNotFoundException;
import org.springframework.cloud.stream.schema.registry.SchemaReference;

/**
 * Usage: OrderClient BROKERS REGISTRY_URL TOPIC
 *
 * <p>Sends two orders under two schema versions to a topic that has one record already, then
 * prints the key and the value of all three.
 */
public final class OrderClient {
    private static final String ORDER = """
            {"type": "record", "name": "Order", "namespace": "shop", "fields": [
              {"name": "id", "type": "long"},
              {"name": "customer", "type": {"type": "string", "avro.java.string": "String"}},
              {"name": "total", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}},
              {"name": "placed", "type": {"type": "long", "logicalType": "timestamp-millis"}}%s]}""";
    private static final Schema FIRST = order("");
    private static final Schema SECOND = order("""
            , {"name": "note", "type": ["null", "string"], "default": null}""");
    private static final Schema INCOMPATIBLE = order("""
            , {"name": "weight", "type": "int"}""");

    public static void main(String[] arguments) throws Exception {
        Map<String, Object> settings = Map.of("bootstrap.servers", arguments[0]);
        String url = arguments[1];
        String topic = arguments[2];

        produce(settings, new FramedAvro(url), topic);
        checkRegistry(new FramedAvro(url), topic + "-value");
        consume(settings, new FramedAvro(url), topic);
    }

    private static Schema order(String moreFields) {
        return new Schema.Parser().parse(ORDER.formatted(moreFields));
    }

    private static GenericRecordBuilder order(Schema schema, long id, String customer, String total) {
        return new GenericRecordBuilder(schema)
                .set("id", id)
                .set("customer", customer)
                .set("total", ByteBuffer.wrap(new BigDecimal(total).unscaledValue().toByteArray()))
                .set("placed", Instant.parse("2024-01-31T12:34:56.789Z").toEpochMilli());
    }

    private static void produce(Map<String, Object> settings, FramedAvro avro, String topic) throws Exception {
        try (var producer = new KafkaProducer<String, GenericRecord>(
                settings, new StringSerializer(), (name, value) -> avro.write(name + "-value", value))) {
            producer.send(new ProducerRecord<>(topic, "a", order(FIRST, 1, "Zoë", "19.99").build())).get();
            producer.send(new ProducerRecord<>(
                    topic, "b", order(SECOND, 2, "健二", "-0.05").set("note", "gift").build())).get();
        }
    }

    private static void checkRegistry(FramedAvro avro, String subject) {
        String second = avro.registry.fetch(new SchemaReference(subject, 2, "avro"));

        if (!new Schema.Parser().parse(second).equals(SECOND)) {
            throw new AssertionError("version 2 is " + second);
        }
        expectFailure(() -> avro.registry.fetch(9999), SchemaNotFoundException.class, "9999");
        expectFailure(
                () -> avro.registry.register(subject, "avro", INCOMPATIBLE.toString()),
                RuntimeException.class,
                "status 409");
    }

    private static void expectFailure(Runnable call, Class<?> kind, String words) {
        try {
            call.run();
        } catch (RuntimeException error) {
            if (kind.isInstance(error) && error.getMessage().contains(words)) {
                return;
            }
            throw error;
        }
        throw new AssertionError("no failure with " + words);
    }

    private static void consume(Map<String, Object> settings, FramedAvro avro, String topic) {
        var partition = new TopicPartition(topic, 0);

        try (var consumer = new KafkaConsumer<String, GenericRecord>(
                settings, new StringDeserializer(), (name, message) -> avro.read(message))) {
            consumer.assign(List.of(partition));
            consumer.seek(partition, 0);
            while (consumer.position(partition) < 3) {
                for (var record : consumer.poll(Duration.ofSeconds(1))) {
                    System.out.println(record.key() + " " + record.value());
                }
            }
        }
    }
}
