package dev.runfold.server;

import com.google.common.base.Throwables;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import io.grpc.netty.GrpcSslContexts;
import io.grpc.util.CertificateUtils;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import javax.net.ssl.SSLException;

/** A certificate chain and the key that belongs to it. */
final class Tls {
    private final X509Certificate[] chain;
    private final PrivateKey key;

    private Tls(X509Certificate[] chain, PrivateKey key) {
        this.chain = chain;
        this.key = key;
    }

    static Tls read(Path certificateFile, Path keyFile) {
        Tls tls = new Tls(readChain(certificateFile), readKey(keyFile));
        if (!tls.keyFitsCertificate()) {
            throw refusal("the TLS key " + keyFile + " does not belong to the first certificate in " + certificateFile);
        }
        return tls;
    }

    SslContext forGrpc() {
        return build(GrpcSslContexts.configure(SslContextBuilder.forServer(key, chain)));
    }

    SslContext forHttp() {
        return build(SslContextBuilder.forServer(key, chain));
    }

    private static X509Certificate[] readChain(Path file) {
        try (InputStream in = open(file)) {
            X509Certificate[] chain = CertificateUtils.getX509Certificates(in);
            if (chain.length == 0) {
                throw refusal("the TLS certificate " + file + " is empty");
            }
            return chain;
        } catch (IOException | GeneralSecurityException e) {
            throw refusal(file + " is not a PEM certificate: expected BEGIN CERTIFICATE");
        }
    }

    // The parser's own message is left out, since it may quote the key.
    private static PrivateKey readKey(Path file) {
        try (InputStream in = open(file)) {
            return CertificateUtils.getPrivateKey(in);
        } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
            throw refusal(file + " is not an unencrypted RSA or EC key in PKCS #8 form: expected BEGIN PRIVATE KEY;"
                    + " `openssl pkcs8 -topk8 -nocrypt` converts other forms");
        }
    }

    private static InputStream open(Path file) throws IOException {
        if (!Files.isReadable(file)) {
            throw refusal("cannot read " + file + ": it is missing, or not readable by this user");
        }
        return Files.newInputStream(file);
    }

    /** Without this check the server would start, and then fail every handshake. */
    private boolean keyFitsCertificate() {
        try {
            Signature signature =
                    Signature.getInstance(key.getAlgorithm().equals("RSA") ? "SHA256withRSA" : "SHA256withECDSA");
            signature.initSign(key);
            byte[] signed = signature.sign();
            signature.initVerify(chain[0].getPublicKey());
            return signature.verify(signed);
        } catch (GeneralSecurityException e) {
            return false;
        }
    }

    private static SslContext build(SslContextBuilder builder) {
        try {
            return builder.build();
        } catch (SSLException e) {
            throw refusal("cannot set up TLS: " + Throwables.getRootCause(e).getMessage());
        }
    }

    private static RunfoldException refusal(String message) {
        return new RunfoldException(ErrorCode.FAILED_PRECONDITION, message);
    }
}
