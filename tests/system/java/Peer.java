import java.io.StringReader;
import java.nio.charset.StandardCharsets;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.SecureRandom;
import java.security.Security;
import java.security.spec.PKCS8EncodedKeySpec;
import java.security.spec.X509EncodedKeySpec;
import java.util.HexFormat;
import java.util.Scanner;
import org.bouncycastle.crypto.KeyGenerationParameters;
import org.bouncycastle.crypto.kems.FrodoKEMExtractor;
import org.bouncycastle.crypto.kems.FrodoKEMGenerator;
import org.bouncycastle.crypto.params.FrodoKEMPrivateKeyParameters;
import org.bouncycastle.crypto.util.PrivateKeyFactory;
import org.bouncycastle.crypto.util.PublicKeyFactory;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.pqc.crypto.newhope.NHAgreement;
import org.bouncycastle.pqc.crypto.newhope.NHExchangePairGenerator;
import org.bouncycastle.pqc.crypto.newhope.NHKeyPairGenerator;
import org.bouncycastle.pqc.crypto.newhope.NHPublicKeyParameters;
import org.bouncycastle.util.io.pem.PemReader;

/** Bouncy Castle as a peer. A request is a verb and its arguments; all data is a line of hex. */
public class Peer {
    static final Scanner IN = new Scanner(System.in);
    static final SecureRandom RANDOM = new SecureRandom();

    public static void main(String[] arguments) throws Exception {
        Security.addProvider(new BouncyCastleProvider());
        while (IN.hasNextLine()) {
            String verb = IN.nextLine();
            switch (verb) {
                case "version" -> send(Security.getProvider("BC").getVersionStr().getBytes());
                case "encapsulate" -> encapsulate();
                case "decapsulate" -> decapsulate();
                case "newhope-alice" -> newHopeAlice();
                case "newhope-bob" -> newHopeBob();
                default -> throw new IllegalArgumentException(verb);
            }
        }
    }

    /** Takes a PEM public key. Gives it back as DER, then a secret and its ciphertext. */
    static void encapsulate() throws Exception {
        PublicKey key = keyFactory().generatePublic(new X509EncodedKeySpec(receivePem()));
        var made = new FrodoKEMGenerator(RANDOM)
                .generateEncapsulated(PublicKeyFactory.createKey(key.getEncoded()));
        send(key.getEncoded(), made.getSecret(), made.getEncapsulation());
    }

    /** Takes a PEM private key and a ciphertext. Gives the key back as DER, then the secret. */
    static void decapsulate() throws Exception {
        PrivateKey key = keyFactory().generatePrivate(new PKCS8EncodedKeySpec(receivePem()));
        var parameters = (FrodoKEMPrivateKeyParameters) PrivateKeyFactory.createKey(key.getEncoded());
        send(key.getEncoded(), new FrodoKEMExtractor(parameters).extractSecret(receive()));
    }

    /** Gives a first message, takes the reply, and gives the secret. */
    static void newHopeAlice() {
        var generator = new NHKeyPairGenerator();
        generator.init(new KeyGenerationParameters(RANDOM, 1024));
        var pair = generator.generateKeyPair();
        send(((NHPublicKeyParameters) pair.getPublic()).getPubData());
        var agreement = new NHAgreement();
        agreement.init(pair.getPrivate());
        send(agreement.calculateAgreement(new NHPublicKeyParameters(receive())));
    }

    /** Takes a first message, and gives the secret and the reply. */
    static void newHopeBob() {
        var made = new NHExchangePairGenerator(RANDOM)
                .generateExchange(new NHPublicKeyParameters(receive()));
        send(made.getSharedValue(), ((NHPublicKeyParameters) made.getPublicKey()).getPubData());
    }

    static KeyFactory keyFactory() throws Exception {
        return KeyFactory.getInstance("FrodoKEM", "BC");
    }

    static byte[] receive() {
        return HexFormat.of().parseHex(IN.nextLine());
    }

    static byte[] receivePem() throws Exception {
        var text = new StringReader(new String(receive(), StandardCharsets.US_ASCII));
        return new PemReader(text).readPemObject().getContent();
    }

    static void send(byte[]... values) {
        for (byte[] value : values) {
            System.out.println(HexFormat.of().formatHex(value));
        }
    }
}
