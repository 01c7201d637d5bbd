import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.GeneratedMessageV3;
import com.google.protobuf.Message;
import com.google.protobuf.Method;
import com.google.protobuf.Mixin;
import com.google.protobuf.util.JsonFormat;
import io.pravega.client.stream.Serializer;
import io.pravega.schemaregistry.client.SchemaRegistryClient;
import io.pravega.schemaregistry.contract.data.CodecType;
import io.pravega.schemaregistry.contract.data.EncodingId;
import io.pravega.schemaregistry.contract.data.EncodingInfo;
import io.pravega.schemaregistry.contract.data.SchemaInfo;
import io.pravega.schemaregistry.contract.data.VersionInfo;
import io.pravega.schemaregistry.serializer.avro.schemas.AvroSchema;
import io.pravega.schemaregistry.serializer.json.schemas.JSONSchema;
import io.pravega.schemaregistry.serializer.protobuf.schemas.ProtobufSchema;
import io.pravega.schemaregistry.serializer.shared.codec.Codecs;
import io.pravega.schemaregistry.serializer.shared.impl.SerializerConfig;
import io.pravega.schemaregistry.serializers.SerializerFactory;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Writes and reads events with Pravega's serializers, on commands that are lines of JSON.
 *
 * <p>What the serializers ask of a registry is printed as a line too, and the next line of input
 * is the answer. So the ids in the events are the database's.
 */
public final class PravegaClient {
    public static final class Place {
        public String city;
    }

    public static final class Reading {
        public long level;
        public List<String> notes;
        public Place from;
        public Place to;
    }

    public static final class Alarm {
        public boolean active;
    }

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final BufferedReader INPUT = new BufferedReader(new InputStreamReader(System.in));
    private static final Map<String, Class<?>> CLASSES = Map.of("Reading", Reading.class, "Alarm", Alarm.class);

    /** Two generated classes of one file. Pravega describes that file, and leaves out its imports. */
    private static final Map<Class<? extends GeneratedMessageV3>, ProtobufSchema<GeneratedMessageV3>> GENERATED =
            Map.of(Method.class, ProtobufSchema.ofGeneratedMessageV3(Method.class),
                    Mixin.class, ProtobufSchema.ofGeneratedMessageV3(Mixin.class));

    /** By group and encoding id. */
    private static final Map<String, EncodingInfo> ENCODINGS = new HashMap<>();
    private static final Map<VersionInfo, SchemaInfo> SCHEMAS = new HashMap<>();

    private PravegaClient() {}

    private static byte[] bytesOf(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.remaining()];
        buffer.duplicate().get(bytes);
        return bytes;
    }

    private static int ask(Map<String, Object> question) throws IOException {
        System.out.println(JSON.writeValueAsString(question));
        return Integer.parseInt(INPUT.readLine());
    }

    private static VersionInfo addSchema(SchemaInfo schema) throws IOException {
        int id = ask(Map.of("type", schema.getType(), "schema", bytesOf(schema.getSchemaData())));
        var version = new VersionInfo(schema.getType(), schema.getSerializationFormat().getFullTypeName(), 0, id);
        SCHEMAS.put(version, schema);
        return version;
    }

    private static EncodingId encodingId(Object group, VersionInfo version, String codec) throws IOException {
        int id = ask(Map.of("type", version.getType(), "schema_id", version.getId(), "codec", codec));
        ENCODINGS.put(group + "/" + id, new EncodingInfo(version, SCHEMAS.get(version), new CodecType(codec)));
        return new EncodingId(id);
    }

    private static Object answer(String call, Object[] arguments) throws IOException {
        return switch (call) {
            case "addSchema" -> addSchema((SchemaInfo) arguments[1]);
            case "getEncodingId" -> encodingId(arguments[0], (VersionInfo) arguments[1], (String) arguments[2]);
            case "getEncodingInfo" -> ENCODINGS.get(arguments[0] + "/" + ((EncodingId) arguments[1]).getId());
            case "getCodecTypes" -> List.of();
            case "canReadUsing" -> true;
            default -> throw new UnsupportedOperationException(call);
        };
    }

    private static SerializerConfig configure(JsonNode command) {
        var registry = (SchemaRegistryClient) Proxy.newProxyInstance(
                PravegaClient.class.getClassLoader(),
                new Class<?>[] {SchemaRegistryClient.class},
                (proxy, method, arguments) -> answer(method.getName(), arguments));
        return SerializerConfig.builder()
                .registryClient(registry)
                .groupId(command.get("group").asText())
                .registerSchema(true)
                .encoder(Codecs.valueOf(command.get("codec").asText()).getCodec())
                .build();
    }

    private static Serializer<Object> objectSerializer(SerializerConfig config, boolean avro) {
        if (avro) {
            return SerializerFactory.avroMultiTypeSerializer(config, Map.of(
                    Reading.class, AvroSchema.ofBaseType(Reading.class, Object.class),
                    Alarm.class, AvroSchema.ofBaseType(Alarm.class, Object.class)));
        }
        Map<Class<?>, JSONSchema<Object>> schemas = new HashMap<>();
        CLASSES.values().forEach(type -> schemas.put(type, JSONSchema.ofBaseType(type, Object.class)));
        return SerializerFactory.jsonMultiTypeSerializer(config, schemas);
    }

    private static Message fill(Message.Builder builder, JsonNode value) throws IOException {
        JsonFormat.parser().merge(value.toString(), builder);
        return builder.build();
    }

    private static ByteBuffer writeGenerated(SerializerConfig config, String type, JsonNode value) throws IOException {
        var serializer = SerializerFactory.protobufMultiTypeSerializer(config, GENERATED);
        return serializer.serialize(
                (GeneratedMessageV3) fill(type.equals("Mixin") ? Mixin.newBuilder() : Method.newBuilder(), value));
    }

    /** A message of any file in a set that protoc wrote. */
    private static ByteBuffer writeDynamic(SerializerConfig config, byte[] bytes, String type, JsonNode value)
            throws Exception {
        var set = FileDescriptorSet.parseFrom(bytes);
        List<FileDescriptor> files = new ArrayList<>();
        for (var file : set.getFileList()) {
            files.add(FileDescriptor.buildFrom(file, files.toArray(FileDescriptor[]::new)));
        }
        var descriptor = files.stream().flatMap(file -> file.getMessageTypes().stream())
                .filter(message -> message.getFullName().equals(type)).findAny().orElseThrow();
        return SerializerFactory.protobufSerializer(config, ProtobufSchema.of(type, set))
                .serialize((DynamicMessage) fill(DynamicMessage.newBuilder(descriptor), value));
    }

    private static ByteBuffer write(SerializerConfig config, JsonNode command) throws Exception {
        String format = command.get("format").asText();
        String type = command.get("type").asText();
        JsonNode value = command.get("value");

        if (command.has("set")) {
            return writeDynamic(config, command.get("set").binaryValue(), type, value);
        }
        if (format.equals("PROTOBUF")) {
            return writeGenerated(config, type, value);
        }
        return objectSerializer(config, format.equals("AVRO")).serialize(JSON.treeToValue(value, CLASSES.get(type)));
    }

    private static JsonNode read(SerializerConfig config, JsonNode command) throws IOException {
        Serializer<?> reader = command.get("format").asText().equals("PROTOBUF") && !command.has("set")
                ? SerializerFactory.protobufMultiTypeDeserializer(config, GENERATED)
                : SerializerFactory.genericDeserializer(config);
        Object value = reader.deserialize(ByteBuffer.wrap(command.get("event").binaryValue()));
        return JSON.readTree(value instanceof Message message
                ? JsonFormat.printer().preservingProtoFieldNames().includingDefaultValueFields().print(message)
                : value.toString());
    }

    public static void main(String[] arguments) throws Exception {
        for (String line = INPUT.readLine(); line != null; line = INPUT.readLine()) {
            JsonNode command = JSON.readTree(line);
            SerializerConfig config = configure(command);
            Object result = command.has("event") ? read(config, command) : bytesOf(write(config, command));
            System.out.println(JSON.writeValueAsString(Map.of("result", result)));
        }
    }
}
