import io.apicurio.registry.utils.converter.avro.AvroData;
import io.apicurio.registry.utils.converter.avro.AvroDataConfig;
import java.util.Map;
import org.apache.avro.generic.GenericContainer;
import org.apache.avro.generic.GenericRecord;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.storage.Converter;

/**
 * Stands in for Confluent's converter, which Maven Central lacks. Apicurio's mapping between
 * Connect's types and Avro's takes the same settings. Keys and values must be structs.
 */
public final class AvroConverter implements Converter {
    private AvroData mapping;
    private FramedAvro framing;
    private String subjectSuffix;

    @Override
    public void configure(Map<String, ?> settings, boolean isKey) {
        mapping = new AvroData(new AvroDataConfig(settings));
        framing = new FramedAvro((String) settings.get("schema.registry.url"));
        subjectSuffix = isKey ? "-key" : "-value";
        if ("true".equals(settings.get("ignore.default.for.nullables"))) {
            keepNulls();
        }
    }

    /** The mapping has this switch, but no setting that reaches it. */
    private void keepNulls() {
        try {
            var field = AvroData.class.getDeclaredField("ignoreDefaultForNullables");

            field.setAccessible(true);
            field.setBoolean(mapping, true);
        } catch (ReflectiveOperationException error) {
            throw new IllegalStateException(error);
        }
    }

    @Override
    public byte[] fromConnectData(String topic, Schema schema, Object value) {
        if (value == null) {
            return null;
        }
        return framing.write(topic + subjectSuffix, (GenericContainer) mapping.fromConnectData(schema, value));
    }

    @Override
    public SchemaAndValue toConnectData(String topic, byte[] message) {
        if (message == null) {
            return SchemaAndValue.NULL;
        }
        GenericRecord value = framing.read(message);
        return mapping.toConnectData(value.getSchema(), value);
    }
}
