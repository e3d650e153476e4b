package dev.runfold.cluster.net;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.common.primitives.Bytes;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFilePermission;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.security.spec.ECGenParameterSpec;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Objects;
import javax.security.auth.x500.X500Principal;

/**
 * The file by which the processes of a cluster on one machine know each other: a private key and its self-signed
 * certificate, in PEM form. It is a certificate, and not a token, since TLS is all that Ratis lets a caller present.
 */
public final class ClusterSecret {

    private static final int INTEGER = 0x02;
    private static final int BIT_STRING = 0x03;
    private static final int UTC_TIME = 0x17;
    private static final int GENERALIZED_TIME = 0x18;
    private static final int SEQUENCE = 0x30;
    private static final String ECDSA_WITH_SHA256 = "300a06082a8648ce3d040302";

    private ClusterSecret() {}

    /** The file that this user's processes share unless they are given another. */
    public static Path defaultFile() {
        String named = System.getenv("RUNFOLD_CLUSTER_SECRET");
        return named == null || named.isEmpty()
                ? Path.of(System.getProperty("user.home"), ".runfold_cluster_secret")
                : Path.of(named);
    }

    /** Makes the file if it is missing, and refuses one that is no secret. */
    static void prepare(Path file) {
        try {
            if (!Files.exists(file)) {
                create(file);
            }
            PosixFileAttributeView posix = Files.getFileAttributeView(file, PosixFileAttributeView.class);
            if (posix != null && posix.readAttributes().permissions().contains(PosixFilePermission.OTHERS_READ)) {
                throw new RunfoldException(
                        ErrorCode.FAILED_PRECONDITION,
                        "every user may read the cluster's secret; run chmod o-rwx " + file);
            }
        } catch (IOException e) {
            throw new RunfoldException(
                    ErrorCode.FAILED_PRECONDITION,
                    "the cluster needs a secret: "
                            + DurableFiles.unwritable(file, e).getMessage()
                            + "; name another file with --cluster-secret",
                    e);
        }
    }

    /** Of processes that start together, the first to link its file wins. A rename would replace it. */
    private static void create(Path file) throws IOException {
        Path directory = Objects.requireNonNull(file.toAbsolutePath().getParent());
        // Only its owner may read a temporary file.
        Path staged = Files.createTempFile(directory, ".runfold", null);
        try {
            try (FileChannel channel = DurableFiles.create(staged)) {
                DurableFiles.writeFully(channel, ByteBuffer.wrap(generate().getBytes(US_ASCII)));
                channel.force(true);
            }
            Files.createLink(file, staged);
        } catch (FileAlreadyExistsException expected) {
            // Another process was first.
        } finally {
            DurableFiles.discard(staged);
        }
    }

    /** The JDK reads certificates but makes none, so this one is laid out here, as RFC 5280's version 1. */
    private static String generate() {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
            generator.initialize(new ECGenParameterSpec("secp256r1"));
            KeyPair keys = generator.generateKeyPair();
            byte[] algorithm = HexFormat.of().parseHex(ECDSA_WITH_SHA256);
            byte[] name = new X500Principal("CN=Runfold cluster").getEncoded();
            byte[] always = der(
                    SEQUENCE,
                    der(UTC_TIME, "700101000000Z".getBytes(US_ASCII)),
                    der(GENERALIZED_TIME, "99991231235959Z".getBytes(US_ASCII)));
            byte[] signed = der(
                    SEQUENCE,
                    der(INTEGER, new byte[] {1}),
                    algorithm,
                    name,
                    always,
                    name,
                    keys.getPublic().getEncoded());
            Signature signer = Signature.getInstance("SHA256withECDSA");
            signer.initSign(keys.getPrivate());
            signer.update(signed);
            return pem("CERTIFICATE", der(SEQUENCE, signed, algorithm, der(BIT_STRING, new byte[1], signer.sign())))
                    + pem("PRIVATE KEY", keys.getPrivate().getEncoded());
        } catch (GeneralSecurityException e) {
            throw new RunfoldException(ErrorCode.INTERNAL, "this JDK cannot make a P-256 key", e);
        }
    }

    private static byte[] der(int tag, byte[]... parts) {
        byte[] value = Bytes.concat(parts);
        int size = value.length;
        byte[] length = size < 0x80
                ? new byte[] {(byte) size}
                : size < 0x100
                        ? new byte[] {(byte) 0x81, (byte) size}
                        : new byte[] {(byte) 0x82, (byte) (size >> 8), (byte) size};
        return Bytes.concat(new byte[] {(byte) tag}, length, value);
    }

    private static String pem(String label, byte[] contents) {
        return "-----BEGIN " + label + "-----\n"
                + Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(contents)
                + "\n-----END " + label + "-----\n";
    }
}
